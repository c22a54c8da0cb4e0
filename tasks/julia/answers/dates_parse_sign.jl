using Test
using Dates

@testset "tryparsenext_sign" begin
    @test Dates.tryparsenext_sign("+12", 1, 3) === (1, 2)
    @test Dates.tryparsenext_sign("12-", 3, 3) === (-1, 4)
    @test Dates.tryparsenext_sign("12", 1, 2) === nothing
    @test Dates.tryparsenext_sign("1-", 2, 1) === nothing
end
