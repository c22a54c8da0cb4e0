using Test
using DelimitedFiles

@testset "colval guesses a cell's type" begin
    function cell(text)
        cells = Matrix{Any}(nothing, 1, 2)
        @test DelimitedFiles.colval("9" * text * "9", 2, 1 + length(text), cells, 1, 2) === false
        return cells[1, 2]
    end
    @test cell("7") === 7
    @test cell("-12") === -12
    @test cell("true") === true
    @test cell("2.5") === 2.5
    @test cell("tea") == "tea"
    @test cell("") == ""
end
