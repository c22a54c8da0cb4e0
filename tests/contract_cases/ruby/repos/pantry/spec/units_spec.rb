RSpec.shared_examples "a converter" do
  it("converts kilos") { expect(Pantry::Units.grams(2, :kg)).to eq(2000) }
end

RSpec.describe Pantry::Units do
  it("converts grams") { expect(described_class.grams(2, :g)).to eq(2) }
end
