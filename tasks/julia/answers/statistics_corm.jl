using Test
using Statistics

@testset "corm of two vectors" begin
    @test Statistics.corm([1.0, 2.0, 3.0], 2.0, [10.0, 30.0, 20.0], 20.0) ≈ 0.5
    @test Statistics.corm([1.0, 2.0, 3.0], 2.0, [6.0, 4.0, 2.0], 4.0) ≈ -1.0
    @test Statistics.corm([3.0, 4.0], 0.0, [4.0, 3.0], 0.0) ≈ 0.96
    @test Statistics.corm([2.0], 0.0, [5.0], 0.0) ≈ 1.0
    @test_throws DimensionMismatch Statistics.corm([1.0], 1.0, [1.0, 2.0], 1.5)
    @test_throws ArgumentError Statistics.corm(Float64[], 0.0, Float64[], 0.0)
end
