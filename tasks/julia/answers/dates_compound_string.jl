using Test
using Dates

@testset "string of a CompoundPeriod" begin
    @test string(Dates.CompoundPeriod()) == "empty period"
    @test string(Dates.CompoundPeriod(Day(1))) == "1 day"
    @test string(Minute(5) + Week(2)) == "2 weeks, 5 minutes"
end
