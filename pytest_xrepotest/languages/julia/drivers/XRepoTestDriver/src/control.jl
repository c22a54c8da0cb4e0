# What the control test does besides passing.

is_loaded(focal::Focal) =
    !isempty(Site(focal).homes) || any(scope -> Base.moduleroot(scope) === Main, includers(focal))

"Load a focal file that neither the package nor the set-up has loaded, as every test of it would have to."
function load_unloaded(focal::Focal)
    triggers = extension_triggers(focal)
    for name in triggers
        Base.require(Main, Symbol(name))
    end
    if !isempty(triggers)
        name = extension_name(focal)
        Base.get_extension(focal.package, Symbol(name)) === nothing && error("the extension $name does not load")
        return nothing
    end
    try
        Base.include(Main, focal.file)
    catch problem
        while problem isa LoadError
            problem = problem.error
        end
        # A test can include the files that this one builds on.
        problem isa UndefVarError || rethrow()
    end
    return nothing
end

"Both `ext/Name.jl` and `ext/Name/part.jl` belong to the extension `Name`."
extension_name(focal::Focal) = splitext(splitpath(relpath(focal.file, pkgdir(focal.package, "ext")))[1])[1]

function extension_triggers(focal::Focal)
    project = focal.package === nothing ? false : Base.env_project_file(pkgdir(focal.package))
    project isa String || return String[]
    return vcat(get(get(Base.parsed_toml(project), "extensions", Dict()), extension_name(focal), String[]))
end
