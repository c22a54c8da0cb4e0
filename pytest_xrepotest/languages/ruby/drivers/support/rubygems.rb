# frozen_string_literal: true

# Loaded on the first use of `Gem`: RubyGems, told which gems are on the load path already.
XRepoTest::Project.rubygems_is_loading
require "rubygems"

XRepoTest::Project.settings[:gems].each do |name, version, home|
  spec = Gem::Specification.new(name, version)
  spec.full_gem_path = home
  spec.define_singleton_method(:gem_dir) { home }
  spec.activated = true
  Gem.loaded_specs[name] = spec
end
