# frozen_string_literal: true

module XRepoTest
  # Gives this process what `bundle exec` would, from what prepare.rb found, without loading RubyGems.
  module Project
    # Tests often stub File, and a stub must not see our calls.
    STAT = File.method(:stat)
    COVERAGE_TOOL = /\A(simplecov|coveralls|codecov)(\z|[-_\/])/
    ALREADY_DONE = %r{\A(bundler|bootsnap)/setup(\.rb)?\z}
    NEEDS_RUBYGEMS = %r{\A(rubygems|bundler)(\z|[./])}

    # A spec helper may set up the bundle again, which would drop RSpec where the Gemfile lacks it.
    module BundleInPlace
      def setup(*) = self

      def require(*groups)
        wanted = groups.empty? ? [:default] : groups.map(&:to_sym)
        Project.settings[:autorequire].each do |in_groups, features|
          features.each { |feature| Object.new.send(:require, feature) } if (in_groups & wanted).any?
        end
      end
    end

    class << self
      attr_reader :settings

      # The block gets the focal file's path whenever it is about to load, and may return code to run in its place.
      def enter(folder, focal = nil, &on_focal)
        @settings = Marshal.load(File.binread(File.join(folder, "project")))
        @archive = File.open(File.join(folder, "compiled"), "rb")
        @focal = focal
        @on_focal = on_focal
        RubyVM::InstructionSequence.define_singleton_method(:load_iseq) { |path| Project.code_for(path) }
        $LOAD_PATH.unshift(*@settings[:load_path])
        ENV.update(@settings[:environment])
        # They have done their work, and a `ruby -w` that a test starts would print them.
        ENV.delete_if { |name, _| name.match?(/\ARUBY_GC_HEAP_.*INIT_SLOTS\z/) }
        defer_rubygems
        # Libraries use these without asking, since Bundler loads them.
        (%w[rbconfig monitor pathname] + @settings[:preloaded]).each { |feature| require feature }
      end

      def code_for(path)
        status = STAT.call(path)
        return @on_focal.call(path) if @focal&.same_file?(status)

        size, modified, offset, length = @settings[:compiled][path]
        return unless size == status.size && modified == status.mtime.to_f

        RubyVM::InstructionSequence.load_from_binary(@archive.pread(length, offset))
      rescue SystemCallError, IOError
        nil
      end

      def intercept(feature)
        return false if ALREADY_DONE.match?(feature)
        return require_relative("coverage_tools") if COVERAGE_TOOL.match?(feature) && !own?(feature)

        load_rubygems if NEEDS_RUBYGEMS.match?(feature)
        yield.tap { |loaded| ::Bundler.singleton_class.prepend(BundleInPlace) if loaded && feature == "bundler" }
      rescue LoadError => e
        raise unless e.path == feature && spare?(feature) && load_rubygems

        require feature
      end

      # True the first time only.
      def load_rubygems
        return false if @rubygems

        ::Gem
        true
      end

      def rubygems_is_loading = @rubygems = true

      private

      def defer_rubygems
        Object.autoload(:Gem, File.join(__dir__, "rubygems.rb"))
        Object.autoload(:Bundler, "bundler")
        Object.autoload(:DidYouMean, "did_you_mean")
        Kernel.module_eval do
          alias_method :xrepotest_require, :require
          def require(feature) = Project.intercept(String === feature ? feature : "") { xrepotest_require(feature) }
          def gem(*arguments) = Project.load_rubygems && gem(*arguments)
          private :require, :gem, :xrepotest_require
        end
      end

      def spare?(feature) = found?(feature, @settings[:spare_path])

      def own?(feature) = found?(feature, [File.expand_path("lib")])

      def found?(feature, folders)
        folders.product(["", ".rb", ".so"]).any? { |folder, ending| File.file?(File.join(folder, feature + ending)) }
      end
    end
  end
end
