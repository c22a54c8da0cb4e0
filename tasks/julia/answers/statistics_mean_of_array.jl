using Test
using Statistics

@testset "_mean" begin
    grid = [1 2 6; 3 8 4]
    @test Statistics._mean(identity, grid) === 4.0
    @test Statistics._mean(abs2, [1, 3]) === 5.0
    @test Statistics._mean(identity, grid, 1) == [2.0 5.0 5.0]
    @test Statistics._mean(identity, grid, 2) == reshape([3.0, 5.0], 2, 1)
    @test isnan(Statistics._mean(identity, Float64[]))
end
