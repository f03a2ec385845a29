package sluice.agent.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentOptionsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          qos.yaml                                  | qos.yaml    | ''  | false
          policy=a=b.yaml,name=b-1,on-error=exit    | a=b.yaml    | b-1 | true
          C:\\q.yaml, ON_ERROR=Exit,                | C:\\q.yaml  | ''  | true
          """)
  void readsBothForms(String text, String policy, String name, boolean exit) {
    var options = new AgentOptions(text);

    assertThat(Arrays.asList(options.problem, options.policy, options.name, options.exitOnError))
        .isEqualTo(Arrays.asList(null, policy, name, exit));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
                               | no policy file
          name=x               | no policy file
          q.yaml,nmae=x        | unknown agent option
          a.yaml,b.yaml        | given twice
          q.yaml,on-error=stop | on-error is
          """)
  void saysWhatIsWrong(String text, String problem) {
    assertThat(new AgentOptions(text).problem).contains(problem);
  }
}
