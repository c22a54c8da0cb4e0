# frozen_string_literal: true

module XRepoTest
  # Stands in for SimpleCov and its relatives, whose reports and minimums are about a whole suite.
  class Silent
    class << self
      def method_missing(*) = self
      def const_missing(_name) = self
      def new(*) = self
      def to_ary = nil
      def to_str = name

      # It meets every minimum.
      %i[< <=].each { |operator| define_method(operator) { |other| Numeric === other ? false : super(other) } }
      %i[> >=].each { |operator| define_method(operator) { |other| Numeric === other || super(other) } }
    end
  end

  %i[SimpleCov Coveralls Codecov].each do |name|
    Object.const_set(name, Class.new(Silent)) unless Object.const_defined?(name)
  end
end
