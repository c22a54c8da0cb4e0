using Test
using Statistics

@testset "_quantilesort!" begin
    data = [5.0, 1.0, 4.0, 2.0, 3.0]
    @test Statistics._quantilesort!(data, false, 0.0, 1.0) === data
    @test data == [1.0, 2.0, 3.0, 4.0, 5.0]
    @test Statistics._quantilesort!([3.0, 1.0, 2.0], true, 0.0, 1.0) == [3.0, 1.0, 2.0]
    @test_throws ArgumentError Statistics._quantilesort!(Float64[], false, 0.0, 1.0)
    @test_throws ArgumentError Statistics._quantilesort!([1.0, NaN], true, 0.0, 1.0)
    @test_throws ArgumentError Statistics._quantilesort!([NaN, 1.0], true, 0.0, 1.0)
    @test_throws ArgumentError Statistics._quantilesort!([missing, 1.0], true, 0.0, 1.0)
end
