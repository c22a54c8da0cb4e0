using Test
using TOML

@testset "to_toml_value" begin
    converted = TOML.Internals.Printer.to_toml_value
    @test converted(string, :left) == "left"
    @test converted(numerator, 3 // 4) === 3
    @test_throws "pass a conversion function" converted(nothing, :left)
    @test_throws "did not return a valid TOML type" converted(identity, :left)
end
