class Relay::Queue < Relay::Line
  extend Forwardable

  def full?(size)
    size > 3
  end
end
