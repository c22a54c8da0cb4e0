require "public_suffix"

RSpec.describe PublicSuffix::List, "#select" do
  let(:list) do
    described_class.new do |rules|
      %w[uk co.uk no].each { |name| rules.add(PublicSuffix::Rule.factory(name)) }
      rules.add(PublicSuffix::Rule.factory("shop.co.uk", private: true))
    end
  end

  def matching(name, **options)
    list.send(:select, name, **options).map(&:value)
  end

  it "gives every suffix's rule, the shortest first" do
    expect(matching("my.shop.co.uk")).to eq(%w[uk co.uk shop.co.uk])
  end

  it "matches the whole name too" do
    expect(matching(:"co.uk")).to eq(%w[uk co.uk])
  end

  it "can leave private rules out" do
    expect(matching("my.shop.co.uk", ignore_private: true)).to eq(%w[uk co.uk])
  end

  it "matches whole labels at the end only" do
    expect(matching("uk.casino")).to eq([])
  end
end
