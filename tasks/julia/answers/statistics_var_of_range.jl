using Test
using Statistics

@testset "variance of a range" begin
    @test var(1:5) === 2.5
    @test var(0:3:6) === 9.0
    @test var(10:-4:6) === 8.0
    @test isnan(var(4:4))
    @test isnan(var(1:0))
end
