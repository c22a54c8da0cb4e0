using Test
using TOML

@testset "print_toml_escaped" begin
    escaped(text) = sprint(TOML.Internals.Printer.print_toml_escaped, text)
    @test escaped("plain ü") == "plain ü"
    @test escaped("\b\t\n\f\r") == "\\b\\t\\n\\f\\r"
    @test escaped("a\"b\\c") == "a\\\"b\\\\c"
    @test escaped("\x01\x1f") == "\\u0001\\u001f"
    @test_throws ErrorException escaped("\xff")
end
