module Relay
  def self.fee(words)
    return 0 if words < 3

    words * 2
  end

  def self.banner = "relay #{VERSION}"

  def self.plugin(name)
    Class.new { class_eval(File.read(File.join(__dir__, "relay/plugins/#{name}.rb"))) }.new
  end
end
