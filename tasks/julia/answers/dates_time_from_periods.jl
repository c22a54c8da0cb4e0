using Test
using Dates

@testset "Time from periods" begin
    @test Time(Hour(9)) === Time(9, 0, 0)
    @test Time(Second(3), Minute(2)) === Time(0, 2, 3)
    @test Time(Nanosecond(6), Microsecond(5), Millisecond(4)) === Time(0, 0, 0, 4, 5, 6)
    @test Time(Hour(1), Hour(2)) === Time(2)
    @test_throws ArgumentError Time(Minute(60))
end
