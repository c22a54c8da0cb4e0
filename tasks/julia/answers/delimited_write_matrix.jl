using Test
using DelimitedFiles

@testset "writedlm of a matrix" begin
    written(cells; options...) = sprint(io -> writedlm(io, cells, ';'; options...))
    @test written([1 2 3; 4 5 6]) == "1;2;3\n4;5;6\n"
    @test written(["a;b" "c"]) == "\"a;b\";c\n"
    @test written(["a;b" "c"]; quotes=false) == "a;b;c\n"
    @test_throws ArgumentError written([1 2]; colour=true)
end
