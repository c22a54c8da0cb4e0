using Test
using TOML

@testset "print_inline_table" begin
    inline(table) = sprint(io -> TOML.Internals.Printer.print_inline_table(nothing, io, table, true))
    @test inline(Dict{String,Any}()) == "{}"
    @test inline(Dict{String,Any}("on" => true)) == "{on = true}"
    @test inline(Dict{String,Any}("c" => 3, "a" => "x", "b b" => 2)) == "{a = \"x\", \"b b\" = 2, c = 3}"
end
