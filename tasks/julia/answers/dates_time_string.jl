using Test
using Dates

@testset "string of a Time" begin
    @test string(Time(7, 5, 9)) == "07:05:09"
    @test string(Time(23, 59, 58, 250)) == "23:59:58.25"
    @test string(Time(0, 0, 0, 1, 2, 3)) == "00:00:00.001002003"
end
