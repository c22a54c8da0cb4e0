# Lists and looks up the methods that Julia holds.

"Unlike `Base.visit`, it makes no dynamic call. That matters, since each run goes through all methods."
function add_methods!(found::Vector{Method}, @nospecialize(node))
    while node isa Core.TypeMapEntry
        (method = node.func) isa Method && push!(found, method)
        node = node.next
    end
    if node isa Core.TypeMapLevel
        for inner in Any[node.targ, node.arg1, node.tname, node.name1, node.list, node.any]
            add_methods!(found, inner)
        end
    elseif node isa Memory{Any}
        for index in 2:2:length(node)
            isassigned(node, index) && add_methods!(found, node[index])
        end
    end
    return nothing
end

function all_methods()
    found = Method[]
    @static if isdefined(Core, :methodtable)
        add_methods!(sizehint!(found, 1 << 15), Core.methodtable.defs)
    else
        visit_tables(method -> method isa Method && push!(found, method))
    end
    return found
end

"Before Julia 1.12, each function has a table of its own."
function visit_tables(action)
    tables, modules = Base.IdSet{Any}(), Base.IdSet{Module}(Base.loaded_modules_array())
    waiting = collect(modules)
    while !isempty(waiting)
        scope = pop!(waiting)
        for name in ccall(:jl_module_names, Vector{Symbol}, (Any, Cint, Cint), scope, 1, 0)
            Base.isdeprecated(scope, name) || !isdefined(scope, name) || begin
                value = getglobal(scope, name)
                value isa Module && !(value in modules) && (push!(modules, value); push!(waiting, value))
                value isa Type && (type = Base.unwrap_unionall(value)) isa DataType && isdefined(type.name, :mt) &&
                    push!(tables, type.name.mt)
            end
        end
    end
    for table in tables
        Base.visit(action, table::Core.MethodTable)
    end
end

method_for(@nospecialize(signature)) =
    ccall(:jl_gf_invoke_lookup, Any, (Any, Any, UInt), signature, nothing, Base.get_world_counter())
