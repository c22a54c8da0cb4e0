# Puts another version of the focal method in place of the real one, in the loaded package.

const HOLE = :__xrepotest_focal__

struct Focal
    package::Union{Module,Nothing}
    file::String
    bytes::UnitRange{Int}
    lines::UnitRange{Int}
    "The parsed file, with `HOLE` where the method is."
    template::Expr
end

newlines(text::String) = count(==(UInt8('\n')), codeunits(text))

function Focal(package::Package, file::String, first_byte::Int, last_byte::Int)
    source, bytes = read(file), first_byte+1:last_byte
    before, breaks = String(source[1:first_byte]), newlines(String(source[bytes]))
    holed = string(before, ' ', HOLE, "\n"^breaks, String(source[last_byte+1:end]))
    line = newlines(before) + 1
    return Focal(package.root, file, bytes, line:line+breaks, parse_file(holed, file))
end

includers(focal::Focal) = Module[scope for (path, scope) in INCLUSIONS if is_file(path, focal.file)]

function parse_method(focal::Focal, text::String)
    parsed = parse_file("\n"^(first(focal.lines) - 1) * text, focal.file)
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
    scopes = Module[scope for scope in includers(focal) if Base.moduleroot(scope) === package]
    if origin.cachepath !== nothing && isfile(origin.cachepath)
        for included in Base.parse_cache_header(origin.cachepath)[2][1]
            is_file(included.filename, focal.file) && push!(scopes, foldl(submodule, included.modpath; init=package))
        end
    end
    return Module[foldl(submodule, modules; init=scope) for scope in scopes]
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
    return Site(homes, modules, code)
end

"""
Make the file that Julia is about to include turn out as `statements`.

Julia loads an extension in a world older than this package, so the stand-in for its parser has to come from Base.
"""
function parse_next_as(path::String, statements::Vector{Any})
    restore = Expr(:call, Core._setparser!, Core._parse)
    Core._setparser!(Returns(Core.svec(with_arguments(:toplevel, pushfirst!(statements, restore)), filesize(path))))
end

"What runs while a test loads the focal file earns nothing."
function load_uncredited(scope::Module, code::Expr)
    UNCREDITED[] += 1
    try
        return Core.eval(scope, code)
    finally
        UNCREDITED[] -= 1
    end
end

"""
Define `method` in the package, and in whatever is loaded later: the focal file, or an extension.

`find_earlier` gives the methods in some modules that must then be out of reach.
"""
function install(focal::Focal, site::Site, method::Expr, @nospecialize(find_earlier))
    code = fill_hole(site.code, method)
    function define(homes::Vector{Module})
        earlier = find_earlier(homes)::Vector{Predecessor}
        for home in homes
            Core.eval(home, code)
        end
        retire(earlier)
    end
    define(site.homes)
    is_entry_file = focal.package !== nothing && is_file(pathof(focal.package), focal.file)
    push!(Base.include_callbacks, function (scope, path)
        if !is_entry_file && is_file(path, focal.file)
            parse_next_as(path, Any[Expr(:call, load_uncredited, scope, QuoteNode(fill_hole(focal.template, method)))])
        end
    end)
    if isempty(site.homes)
        push!(Base.package_callbacks, id -> define(homes_in(Base.root_module(id), focal, site.modules)))
    end
    return nothing
end
