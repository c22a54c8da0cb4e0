# Counts what the focal method does, so that an endless mutant ends early and on every machine alike.

const UNCOUNTED = typemax(Int)
const STEPS_LEFT = Ref(UNCOUNTED)

function step()
    (STEPS_LEFT[] -= 1) < 0 && leave(OUT_OF_STEPS)
    return nothing
end

const STEP = Expr(:call, GlobalRef(@__MODULE__, :step))

"Count each turn of a loop and each jump."
function add_steps(@nospecialize(code))
    code isa Expr || return code
    macro_name(code) === Symbol("@goto") && return Expr(:block, STEP, code)
    for index in first_statement_holder(code):length(code.args)
        code.args[index] = add_steps(code.args[index])
    end
    if code.head === :while || code.head === :for
        pushfirst!((code.args[2]::Expr).args, STEP)
    end
    return code
end

function count_steps!(method::Expr)
    pushfirst!((add_steps(method.args[2])::Expr).args, STEP)
    return nothing
end
