# What all runs in one package load.

struct Package
    "`nothing` where the repository has no package."
    root::Union{Module,Nothing}
    "The CPU time from the start of Julia until it was loaded."
    milliseconds::Int
end

"Each file that was included from source, and by which module. A precompiled package lists its own in its cache."
const INCLUSIONS = Pair{String,Module}[]

is_file(path::String, file::String) = basename(path) == basename(file) && Base.Filesystem.samefile(path, file)

function load_package(name::String)
    push!(Base.include_callbacks, (scope, path) -> push!(INCLUSIONS, path => scope))
    root = isempty(name) ? nothing : Base.require(Main, Symbol(name))::Module
    for code in set_up_statements(pwd())
        code isa LineNumberNode && continue
        # Any other statement may prepare for the imports after it.
        path = imported_path(code)
        isempty(path) ? break : module_at(path[1:1], Main)
    end
    push!(Base.include_callbacks, function (_, path)
        if root !== nothing && is_file(path, pathof(root))
            # A second copy of the package would clash with the names that the first has exported.
            parse_next_as(path, Any[Expr(:import, Expr(:., nameof(root))), root])
        else
            push!(INCLUDED, path)
        end
    end)
    return Package(root, cpu_milliseconds(false))
end

function set_up_statements(folder::String)
    file = folder * "/runtests.jl"
    return isfile(file) ? statements_of(Meta.parseall(read(file, String))::Expr) : Any[]
end
