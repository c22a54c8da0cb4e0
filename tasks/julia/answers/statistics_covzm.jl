using Test
using Statistics

@testset "covzm of a matrix" begin
    centred = [-2 1; 0 -3; 2 2]
    @test Statistics.covzm(centred) == [4.0 1.0; 1.0 7.0]
    @test Statistics.covzm([1 3; -1 -3]; corrected=false) == [1.0 3.0; 3.0 9.0]
    @test Statistics.covzm([-2 0 2; 1 -3 2], 2) == [4.0 1.0; 1.0 7.0]
    @test eltype(Statistics.covzm(centred)) === Float64
end
