# Julia keeps a method that was replaced, and its compiled code, for older world ages. A test could call it there and
# compare. So in a trial, each older version passes its calls on to the newest.

"A generator runs in the world age of its definition, and only this way leads out of that."
function forward(@nospecialize(callee), @nospecialize(arguments...))
    is_in_generator = ccall(:jl_is_in_pure_context, Bool, ())
    is_in_generator && return Core._call_in_world_total(Base.get_world_counter(), callee, arguments...)
    return Base.invokelatest(callee, arguments...)
end

"A method on the focal method's lines. Defaults and keywords make several of one definition."
struct Predecessor
    method::Method
    stand_in::Core.CodeInfo
    "Its own instances, and those that may have inlined one. Julia forgets the latter when it replaces the method."
    instances::Vector{Core.MethodInstance}
    callers::Vector{Core.MethodInstance}
end

"It holds the body of a method with keywords, and its name is new with each definition."
is_keyword_body(method::Method) = method.nkw > 0

function stand_in_for(method::Method)
    arguments = Any[Symbol(:argument, index) for index in 2:method.nargs]
    method.isva && (arguments[end] = Expr(:..., arguments[end]))
    call = is_keyword_body(method) ? Expr(:call, error, "the method was replaced") :
        Expr(:call, forward, Symbol("#self#"), arguments...)
    lambda = Core.eval(Module(), Expr(:->, Expr(:tuple, arguments...), call))
    return Base.uncompressed_ir(method_for(Tuple{typeof(lambda),ntuple(_ -> Any, length(arguments))...})::Method)
end

function Predecessor(method::Method)
    instances = Core.MethodInstance[each for each in Base.specializations(method)]
    isdefined(method, :unspecialized) && push!(instances, method.unspecialized)
    callers, waiting = Base.IdSet{Core.MethodInstance}(), copy(instances)
    while !isempty(waiting)
        instance = pop!(waiting)
        isdefined(instance, :backedges) || continue
        for index in eachindex(instance.backedges)
            edge = isassigned(instance.backedges, index) ? instance.backedges[index] : nothing
            caller = edge isa Core.CodeInstance ? edge.def : edge
            caller isa Core.MethodInstance && !(caller in callers) && (push!(callers, caller); push!(waiting, caller))
        end
    end
    return Predecessor(method, stand_in_for(method), instances, collect(callers))
end

function predecessors(focal::Focal, homes::Vector{Module})
    found, name = Predecessor[], basename(focal.file)
    for method in (isempty(homes) ? Method[] : all_methods())
        if method.line in focal.lines && method.module in homes && basename(String(method.file)) == name
            push!(found, Predecessor(method))
        end
    end
    return found
end

function discard_code(instance::Core.MethodInstance, only_outdated::Bool)
    order = Base.isfieldatomic(Core.CodeInstance, :max_world) ? :monotonic : :not_atomic
    code = isdefined(instance, :cache) ? instance.cache : nothing
    while code isa Core.CodeInstance
        if !only_outdated || code.max_world != typemax(UInt)
            setfield!(code, :max_world, UInt(0), order)
        end
        code = isdefined(code, :next) ? code.next : nothing
    end
    hasfield(Core.MethodInstance, :uninferred) && forget(instance, :uninferred)
    return nothing
end

"Make a field undefined again."
function forget(object::Union{Method,Core.MethodInstance}, field::Symbol)
    type = typeof(object)
    address = pointer_from_objref(object) + fieldoffset(type, Base.fieldindex(type, field))
    GC.@preserve object unsafe_store!(Ptr{UInt}(address), 0)
    return nothing
end

"Call it once the new version is defined. Closures stay, since the package may hold some."
function retire(earlier::Vector{Predecessor})
    for each in earlier
        is_keyword_body(each.method) || method_for(each.method.sig) !== each.method || continue
        each.method.source = each.stand_in
        forget(each.method, :generator)
        foreach(instance -> discard_code(instance, false), each.instances)
        foreach(instance -> discard_code(instance, true), each.callers)
    end
    return nothing
end
