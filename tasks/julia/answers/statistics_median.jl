using Test
using Statistics

@testset "median!" begin
    @test median!([9, 1, 4]) === 4.0
    @test median!([8, 1, 30, 3]) === 5.5
    @test median!([7]) === 7.0
    @test isnan(median!([1.0, NaN, 2.0]))
    @test median!([1, missing, 2]) === missing
    @test_throws ArgumentError median!(Int[])
end
