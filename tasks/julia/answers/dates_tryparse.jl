using Test
using Dates

@testset "tryparse" begin
    @test tryparse(Date, "2024-02-29") === Date(2024, 2, 29)
    @test tryparse(Date, "7") === Date(7, 1, 1)
    @test tryparse(Date, "2023-02-29") === nothing
    @test tryparse(Date, "yesterday") === nothing
    @test tryparse(Date, "") === nothing
end
