require "hashie"

RSpec.describe Hashie::Extensions::DeepLocate, ".deep_locate" do
  let(:tea) { { item: "tea", price: 3 } }
  let(:rice) { { item: "rice", extras: [3, 8] } }
  let(:shop) { { name: "corner", shelves: [tea, rice] } }

  it "finds every nested hash that has a key" do
    expect(described_class.deep_locate(:item, shop)).to eq([tea, rice])
  end

  it "finds hashes and arrays by a value, the outer ones first" do
    wanted = ->(_key, value, _owner) { [3, "corner"].include?(value) }
    expect(described_class.deep_locate(wanted, shop)).to eq([shop, tea, [3, 8]])
  end

  it "finds nothing in what is no collection, or lacks the key" do
    expect(described_class.deep_locate(:item, "item")).to eq([])
    expect(described_class.deep_locate(:colour, shop)).to eq([])
  end
end
