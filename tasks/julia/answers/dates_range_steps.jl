using Test
using Dates

@testset "len counts whole steps" begin
    @test Dates.len(Date(2020, 1, 1), Date(2020, 1, 11), Day(5)) == 2
    @test Dates.len(Date(2020, 1, 1), Date(2020, 1, 10), Day(5)) == 1
    @test Dates.len(Date(2020, 1, 31), Date(2020, 4, 30), Month(1)) == 3
    @test Dates.len(Date(2020, 1, 1), Date(2020, 1, 1), Day(1)) == 0
end
