// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include "support/pictures.h"
#include "support/scratch.h"
#include "trainer/data/fixation_table.h"

namespace saliency::test {
namespace {

std::string utf16(std::u16string_view text) {
  return "\xFF\xFE" + std::string(reinterpret_cast<const char*>(text.data()), 2 * text.size());
}

TEST(FixationTable, ReadsTheSameHoweverItWasSaved) {
  const std::vector<std::string> variants{
      "image,subject,x,y,duration_ms\ncafé 1.jpg,1,10.5,20,100\ncafé 1.jpg,2,1003.25,7,90\n",
      "\xEF\xBB\xBFimage,x,y\r\ncafé 1.jpg,10.5,20\r\ncafé 1.jpg,1003.25,7",
      "image,x,y\rcafé 1.jpg,10.5,20\rcafé 1.jpg,1003.25,7\r",
      "sep=;\nimage;x;y\ncafé 1.jpg;10,5;20\ncafé 1.jpg;1.003,25;7\n",
      "Y\tNote\t IMAGE \tX\n20\ta, b; c\tcafé 1.jpg\t10.5\n7\t\tcafé 1.jpg\t1,003.25\n",
      ("Study 4, exported today\n\n,,\nimage,x,y,,\n\n\"café 1.jpg\",\"10,5\", 20 "
       ",,\n,,,\nimage,x,y\ncafé 1.jpg,\"1003,25\",7.0e0\n# end\n"),
      "image,note,x,y\ncafé 1.jpg,\"two\nlines\",10.5,20\ncafé 1.jpg,\"\"\"\",1 003.25,+7\n",
      "image;x;y\ncafé 1.jpg;10,500;20,000\ncafé 1.jpg;1003,250;7,000\n",
      utf16(u"image\tx\ty\r\ncafé 1.jpg\t10.5\t20\r\ncafé 1.jpg\t1003.25\t7\r\n"),
  };
  for (const std::string& variant : variants) {
    SCOPED_TRACE(variant);
    const Gaze gaze = parse_fixation_table(variant);
    ASSERT_EQ(gaze.viewings.size(), 1);
    EXPECT_EQ(gaze.viewings[0].name, "café 1.jpg");
    EXPECT_EQ(gaze.viewings[0].fixations, (std::vector<Fixation>{{10.5, 20}, {1003.25, 7}}));
  }
}

TEST(FixationTable, CountsEmptyCoordinatesAndReadsTimes) {
  const Gaze gaze = parse_fixation_table(
      "Video,x,y,Start (ms),Duration (ms)\na,5,6,500,250\na,,6,0,1\na,NaN,NA,0,1\n");
  EXPECT_TRUE(gaze.clips);
  EXPECT_EQ(gaze.empty, 2);
  EXPECT_EQ(gaze.viewings[0].fixations, (std::vector<Fixation>{{5, 6, 0.5, 0.75}}));
}

TEST(FixationTable, NamesTheLineAndCauseOfWhatIsAmbiguous) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"image;x;y\na;7;8\n\na;1,024;9\n", "line 4: \"1,024\" could be 1024 or 1.024"},
      {"image\tx\ty\na\t1.024\t9\n", "line 2: \"1.024\" could be"},
      {"image,x,y\r\na,10,5,20,5\r\n", "line 2: the row has 5 cells"},
      {"image,x,y\na,ten,5\n", "line 2: \"ten\" is not a number"},
      {"image,x,y\n,10,5\n", "line 2: image is empty"},
      {"image,x,y,note\na,1,2,\"open\nb,3,4,x\nb,5,6,x\n",
       "line 2: a quotation mark is not closed"},
      {"image,x,y\na,1,2\na,41,\"3", "line 3: a quotation mark is not closed"},
      {"image,x,y,note\na,1,2,\"oops\na,3,4\n", "line 2: a quotation mark is not closed"},
      {"image,x,y\n\t\na,ten,5\n", "line 3: \"ten\""},
      {"title\nimage,x,x,y\na,1,2,3\n", "line 2: the header has 2 columns named x"},
      {"video,x,y\na,1,2\n", "0 columns named start_ms"},
      {"image,note,x,y\na,\"blink,1,2\na,,3,4\na,\"ok\",5,6\n",
       "line 2: a quotation mark is not closed"},
      {"image\tx\ty\na\t1,024\t9\na\t-32,768\t9\n", "line 2: \"1,024\" could be"},
      {"image,X (%),Y (%)\na,10,20\n", "header"},
      {"a,1,2\n", "header"},
      {"image,x,y\n", "no fixation"},
      {"image,x,y\ncaf\xE9,1,2\n", "UTF-8"},
  };
  for (const auto& entry : cases)
    EXPECT_TRUE(refuses([&] { parse_fixation_table(entry.first); }, entry.second));
}

TEST(FixationTable, RandomTablesComeBackInEveryDialect) {
  Dice dice;
  for (int trial = 0; trial < 60; ++trial) {
    const char delimiter = ",;\t"[trial % 3];
    std::string text = fmt::format("y{0}image{0}x\n", delimiter);
    std::vector<Fixation> written(dice.integer(1, 30));
    for (Fixation& fixation : written) {
      fixation = {static_cast<float>(dice.integer(-40, 8000)) / 4,
                  static_cast<float>(dice.integer(0, 8000)) / 4};
      std::string row = fmt::format("{1:.2f}{0}p{0}{2}{3}", delimiter, fixation.y, fixation.x,
                                    trial % 2 == 0 ? "\n" : "\r\n");
      if (delimiter == ';') std::ranges::replace(row, '.', ',');
      text += row;
    }
    ASSERT_EQ(parse_fixation_table(text).viewings.at(0).fixations, written) << text;
  }
}

}  // namespace
}  // namespace saliency::test
