using Test
using DelimitedFiles

@testset "val_opts" begin
    @test DelimitedFiles.val_opts((:header => true, :skipstart => 2)) == Dict(:header => true, :skipstart => 2)
    @test isempty(DelimitedFiles.val_opts(()))
    @test_throws "unknown option colour" DelimitedFiles.val_opts([:colour => true])
    @test_throws "header should be of type Bool" DelimitedFiles.val_opts([:header => 1])
end
