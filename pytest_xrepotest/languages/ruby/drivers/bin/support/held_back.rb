# frozen_string_literal: true

module XRepoTest
  # A part of RSpec that a fork server has loaded, and that stays out of sight until something requires it.
  # Libraries ask `defined?(RSpec::Matchers)`, and a project that mocks with Mocha must not find `stub` on its objects.
  class HeldBack
    HOSTS = [BasicObject, Kernel, Object, Module, Class].freeze
    PARTS = {
      "rspec/expectations" => [%r{(\A|/)rspec/(expectations|matchers)\b}, "matchers/built_in/*.rb"],
      "rspec/mocks" => [%r{(\A|/)rspec/mocks\b}, "mocks/matchers/*.rb"]
    }.freeze
    # A file that loads a standard library would define its names for a test that forgot to.
    NEEDS_MORE = /^require (?!["']rspec)/

    @waiting = []

    class << self
      # The block may use the parts.
      def load_all
        parts = PARTS.map { |feature, details| new(feature, *details) }
        yield
        @waiting = parts.each(&:hide)
      end

      # True if the feature is one that seems to load now.
      def show_for(feature)
        return false unless (part = @waiting.find { |each| each.covers?(feature) })

        @waiting.delete(part).show
      end
    end

    def initialize(feature, pattern, late_files)
      @pattern = pattern
      constants, methods = RSpec.constants, core_methods
      require feature
      folder = File.dirname($LOAD_PATH.resolve_feature_path(feature).last)
      Dir.glob(late_files, base: folder) do |name|
        require "rspec/#{name.delete_suffix(".rb")}" unless NEEDS_MORE.match?(File.binread(File.join(folder, name)))
      end
      @constants = (RSpec.constants - constants).to_h { |name| [name, RSpec.const_get(name)] }
      @methods = (core_methods - methods).map { |host, name| [host, name, host.instance_method(name)] }
    end

    def covers?(feature) = @pattern.match?(feature)

    def hide
      @constants.each_key { |name| RSpec.send(:remove_const, name) }
      @methods.each { |host, name, _| host.remove_method(name) }
    end

    def show
      if @constants.keys.any? { |name| RSpec.const_defined?(name, false) }
        # Someone has opened a module of that name, so the files have to fill that one.
        $LOADED_FEATURES.reject! { |path| covers?(path) }
        return false
      end
      @constants.each { |name, value| RSpec.const_set(name, value) }
      @methods.each { |host, name, method| host.define_method(name, method) }
      true
    end

    private

    def core_methods = HOSTS.flat_map { |host| [host].product(host.instance_methods(false)) }
  end
end
