# Loaded before run_own_tests.jl. Once the package is loaded, each file that $XREPOTEST_SHOWN lists gets another text.
import Test

let (package, places...) = split(read(pop!(ENV, "XREPOTEST_SHOWN"), String), '\0')
    Base.require(Main, Symbol(package))
    for (path, text) in Iterators.partition(places, 2)
        write(path, read(text))
    end
end
