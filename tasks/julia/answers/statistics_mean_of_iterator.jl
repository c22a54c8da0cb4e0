using Test
using Statistics

@testset "mean of a function over an iterator" begin
    @test mean(abs, (-3, 5, -10)) === 6.0
    @test mean(x -> 2x, (7,)) === 14.0
    @test mean(identity, (1 // 2, 1 // 4)) === 3 // 8
    @test mean(length, ("a", "abcd")) === 2.5
    @test isnan(mean(identity, Set{Int}()))
end
