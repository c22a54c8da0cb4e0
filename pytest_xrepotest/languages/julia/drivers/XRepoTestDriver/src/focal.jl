# Puts another version of the focal method in place of the real one, in the loaded package.

const HOLE = :__xrepotest_focal__

struct Focal
    package::Union{Module,Nothing}
    file::String
    text::String
    line::Int
    "The parsed file, with `HOLE` where the method is."
    template::Expr
    "The modules that included the file from source. A precompiled package lists its own in its cache."
    includers::Vector{Module}
end

struct Job
    focal::Focal
    test_folder::String
    test_file::String
    "The answer was taken from `test_file`, and stands in for it."
    is_own_test::Bool
    stage::String
    out::String
    limits::Vector{Float64}
end

newlines(text::String) = count(==(UInt8('\n')), codeunits(text))

is_file(path::String, file::String) = basename(path) == basename(file) && Base.Filesystem.samefile(path, file)

function load_focal(package::String, file::String, first_byte::Int, last_byte::Int)
    includers = Module[]
    push!(Base.include_callbacks, (scope, path) -> is_file(path, file) && push!(includers, scope))
    loaded = isempty(package) ? nothing : Base.require(Main, Symbol(package))
    push!(Base.include_callbacks, function (_, path)
        if loaded !== nothing && is_file(path, pathof(loaded))
            # A second copy of the package would clash with the names that the first has exported.
            parse_next_as(path, Any[Expr(:import, Expr(:., nameof(loaded))), loaded])
        else
            push!(INCLUDED, path)
        end
    end)
    source = read(file)
    before, text = String(source[1:first_byte]), String(source[first_byte+1:last_byte])
    holed = string(before, ' ', HOLE, "\n"^newlines(text), String(source[last_byte+1:end]))
    return Focal(loaded, file, text, newlines(before) + 1, parse_file(holed, file), includers)
end

function parse_method(focal::Focal, text::String)
    parsed = parse_file("\n"^(focal.line - 1) * text, focal.file)
    method = parsed.args[end]
    length(parsed.args) == 2 && isexpr(method, (:function, :(=)), 2) || throw(BadSyntax("not one method: $text"))
    isexpr(method.args[2], :block) || (method.args[2] = Expr(:block, parsed.args[1], method.args[2]))
    return method::Expr
end

has_hole(@nospecialize(code)) = mentions(code, HOLE)

function fill_hole(@nospecialize(code), @nospecialize(method))
    code isa Expr || return code === HOLE ? method : code
    arguments = Any[]
    for argument in code.args
        push!(arguments, fill_hole(argument, method))
    end
    return with_arguments(code.head, arguments)
end

"""
The least code that defines the method again, and the names of the modules around it.

Conditions and macros stay, and so does all of a `let`, loop or `struct`, on which the method may depend.
"""
function definition(@nospecialize(code), modules::Vector{Symbol})
    code isa Expr && has_hole(code) || return code === HOLE ? code : nothing
    if code.head === :toplevel || code.head === :block
        return definition(code.args[findfirst(has_hole, code.args)], modules)
    elseif code.head === :module
        push!(modules, code.args[end-1])
        return definition(code.args[end], modules)
    elseif macro_name(code) === Symbol("@doc")
        return definition(code.args[end], modules)
    elseif macro_name(code) === Symbol("@static")
        return Expr(:macrocall, code.args[1], code.args[2], definition(code.args[end], modules))
    elseif code.head === :if || code.head === :elseif
        return Expr(:if, code.args[1], Any[definition(branch, modules) for branch in code.args[2:end]]...)
    end
    return code
end

submodule(scope::Module, name) = Base.invokelatest(getglobal, scope, Symbol(name))::Module

"The modules in which a loaded package holds the method."
function homes_in(package::Module, focal::Focal, modules::Vector{Symbol})
    origin = get(Base.pkgorigins, Base.PkgId(package), nothing)
    (origin === nothing || origin.path === nothing) && return Module[]
    is_file(origin.path, focal.file) && return Module[foldl(submodule, modules[2:end]; init=package)]
    includers = Module[scope for scope in focal.includers if Base.moduleroot(scope) === package]
    if origin.cachepath !== nothing && isfile(origin.cachepath)
        for included in Base.parse_cache_header(origin.cachepath)[2][1]
            is_file(included.filename, focal.file) && push!(includers, foldl(submodule, included.modpath; init=package))
        end
    end
    return Module[foldl(submodule, modules; init=scope) for scope in includers]
end

"Where the method is defined, and by what code. No module holds it if nothing has included its file yet."
struct Site
    homes::Vector{Module}
    modules::Vector{Symbol}
    code::Any
end

function Site(focal::Focal)
    modules = Symbol[]
    code = definition(focal.template, modules)
    homes = focal.package === nothing ? Module[] : homes_in(focal.package, focal, modules)
    if isempty(homes)
        # The file may be part of an extension.
        homes = Module[home for package in Base.loaded_modules_array() for home in homes_in(package, focal, modules)]
    end
    return with_copies(Site(homes, modules, code), focal)
end

"The test set-up may have included the file itself."
function with_copies(site::Site, focal::Focal)
    homes = copy(site.homes)
    for scope in focal.includers
        Base.moduleroot(scope) === Main || continue
        try
            push!(homes, foldl(submodule, site.modules; init=scope))
        catch problem
            # It did not get as far as the method's module.
            problem isa UndefVarError || rethrow()
        end
    end
    return Site(homes, site.modules, site.code)
end

"""
Make the file that Julia is about to include turn out as `statements`.

Julia loads an extension in a world older than this package, so the stand-in for its parser has to come from Base.
"""
function parse_next_as(path::String, statements::Vector{Any})
    restore = Expr(:call, Core._setparser!, Core._parse)
    Core._setparser!(Returns(Core.svec(with_arguments(:toplevel, pushfirst!(statements, restore)), filesize(path))))
end

"""
Define `method` in the package, and in whatever the test loads later: the focal file, or an extension.

`before` and `after` run around each such loading of the file.
"""
function install(focal::Focal, site::Site, method::Expr, before=nothing, after=nothing)
    code = fill_hole(site.code, method)
    for home in site.homes
        Core.eval(home, code)
    end
    is_entry_file = focal.package !== nothing && is_file(pathof(focal.package), focal.file)
    push!(Base.include_callbacks, function (_, path)
        if !is_entry_file && is_file(path, focal.file)
            parse_next_as(path, Any[before, fill_hole(focal.template, method).args..., after])
        end
    end)
    isempty(site.homes) && push!(Base.package_callbacks, function (id)
        for home in homes_in(Base.root_module(id), focal, site.modules)
            Core.eval(home, code)
        end
    end)
    return nothing
end
