# frozen_string_literal: true

# Loaded on the first use of `Gem`: RubyGems, told which gems are on the load path already.
module XRepoTest
  Project.rubygems_is_loading
  require "rubygems"
  # As under Bundler, a gem outside the bundle cannot be required.
  if Project.settings[:spare_path].empty? && Gem.respond_to?(:discover_gems_on_require=)
    Gem.discover_gems_on_require = false
  end

  Project.settings[:gems].each do |name, version, home|
    spec = Gem::Specification.new(name, version)
    spec.full_gem_path = home
    spec.define_singleton_method(:gem_dir) { home }
    spec.activated = true
    Gem.loaded_specs[name] = spec
  end
end
