using Test
using DelimitedFiles

@testset "writedlm of an iterator of rows" begin
    written(rows; options...) = sprint(io -> writedlm(io, rows, '|'; options...))
    @test written([(1, 2), (3,)]) == "1|2\n3\n"
    @test written(["a|b", "c"]) == "\"a|b\"\nc\n"
    @test written(["a|b"]; quotes=false) == "a|b\n"
    @test written(()) == ""
    @test writedlm(IOBuffer(), [1], '|') === nothing
end
