require "text"

RSpec.describe Text::Soundex, ".soundex_str" do
  {
    "Li" => "L000",
    "hansen" => "H525",
    "O'Neil" => "O540",
    "Miller" => "M460",
    "Schmidt" => "S530",
    "Bob" => "B100",
    "Kristoffersen" => "K623"
  }.each do |name, code|
    it "encodes #{name} as #{code}" do
      expect(described_class.soundex_str(name)).to eq(code)
    end
  end

  it "has no code for text without letters" do
    expect(described_class.soundex_str("42 - 7")).to be_nil
  end
end
