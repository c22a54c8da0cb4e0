using Test, Kiln, Random

include("helpers.jl")
Kiln.LIMIT[] = 1300
const BISQUE = cone(1000)

@testset "Kiln" begin
    for name in ("cones",)
        include("$name.jl")
    end
    @test layers(2) == 2
end
