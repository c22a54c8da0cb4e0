using Test
using Dates

@testset "floor to months" begin
    @test floor(Date(2021, 8, 19), Month(1)) === Date(2021, 8, 1)
    @test floor(Date(2021, 12, 31), Month(3)) === Date(2021, 10, 1)
    @test floor(Date(2021, 2, 2), Month(24)) === Date(2020, 1, 1)
    @test floor(Date(-1, 5, 5), Month(2)) === Date(-1, 5, 1)
    @test floor(Date(-1, 1, 5), Month(1)) === Date(-1, 1, 1)
    @test_throws DomainError floor(Date(2021, 8, 19), Month(0))
end
