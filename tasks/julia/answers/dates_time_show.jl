using Test
using Dates

@testset "show of a Time" begin
    @test endswith(repr(Time(0)), "Time(0)")
    @test endswith(repr(Time(6, 30)), "Time(6, 30)")
    @test endswith(repr(Time(1, 0, 3, 0, 0, 8)), "Time(1, 0, 3, 0, 0, 8)")
    @test repr(Time(6, 30); context=:compact => true) == "06:30:00"
end
