using Test
using Dates

@testset "fractions of a second" begin
    fraction(milliseconds, width) = sprint(Dates.format, Dates.DatePart{'s'}(width, false), Time(1, 2, 3, milliseconds))
    @test fraction(500, 1) == "5"
    @test fraction(500, 3) == "500"
    @test fraction(70, 1) == "07"
    @test fraction(990, 1) == "99"
    @test fraction(4, 1) == "004"
    @test fraction(123, 5) == "12300"
end
