using Test
using DelimitedFiles

@testset "writedlm_row of an iterable" begin
    row(cells, quotes=true) = sprint(DelimitedFiles.writedlm_row, cells, ',', quotes)
    @test row((1, 2.5, :x)) == "1,2.5,x\n"
    @test row(["a,b"]) == "\"a,b\"\n"
    @test row(["a,b"], false) == "a,b\n"
    @test row(Int[]) == ""
end
