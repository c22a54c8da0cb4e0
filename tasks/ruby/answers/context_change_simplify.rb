require "diff/lcs"

RSpec.describe Diff::LCS::ContextChange, ".simplify" do
  {
    "-" => ["-", [3, "old"], [5, nil]],
    "<" => ["-", [3, "old"], [5, nil]],
    "+" => ["+", [3, nil], [5, "new"]],
    ">" => ["+", [3, nil], [5, "new"]],
    "!" => ["!", [3, "old"], [5, "new"]],
    "=" => ["=", [3, "old"], [5, "new"]]
  }.each do |action, simplified|
    it "turns #{action} into #{simplified}" do
      event = described_class.new(action, 3, "old", 5, "new")
      expect(described_class.simplify(event).to_a).to eq(simplified)
    end
  end
end
