using Test
using Statistics

@testset "cov2cor! with one vector of deviations" begin
    covariance = [4.0 9.0 9.0; 2.0 16.0 9.0; -4.0 24.0 64.0]
    @test Statistics.cov2cor!(covariance, [2.0, 4.0, 8.0]) === covariance
    @test covariance == [1.0 0.25 -0.25; 0.25 1.0 0.75; -0.25 0.75 1.0]
    @test Statistics.cov2cor!([1.0 5.0; 5.0 1.0], [1.0, 1.0]) == [1.0 1.0; 1.0 1.0]
    @test_throws DimensionMismatch Statistics.cov2cor!([1.0 0.0; 0.0 1.0], [1.0])
end
