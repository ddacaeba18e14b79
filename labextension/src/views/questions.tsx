import { useState } from "preact/hooks";
import type { Question } from "../protocol";
import type { Store } from "../store";
import { Field } from "./field";
import { Refusal } from "./forms";
import { Icon } from "./icons";
import { useUnique } from "./unique";

export function Questions({ store }: { store: Store }) {
  const questions = store.questions.value;
  if (questions.length === 0) return null;
  return (
    <div class="rfx-questions">
      {questions.map((question) => (
        <Ask key={JSON.stringify(question)} store={store} question={question} />
      ))}
    </div>
  );
}

function Ask({ store, question }: { store: Store; question: Question }) {
  const { fields } = question;
  const id = useUnique();
  const [texts, setTexts] = useState(() =>
    Object.fromEntries(fields.map((field) => [field.name, field.text])),
  );
  const [error, setError] = useState("");
  const disabled = !store.editable.value;
  // The digest goes back with the answer, so that an answer to an earlier question is refused.
  const answer = (given: Record<string, string>) =>
    store
      .request("answer", { name: question.id, digest: question.digest, texts: given })
      .catch((reason: Error) => setError(reason.message));
  const button = (label: string, given: Record<string, string>, primary: boolean) => (
    <button
      type="button"
      class={primary ? "rfx-button rfx-primary" : "rfx-button"}
      disabled={disabled}
      onClick={() => answer(given)}
    >
      {label}
    </button>
  );

  const yesOrNo = fields.length === 1 && fields[0]?.kind === "bool" ? fields[0].name : null;
  return (
    <fieldset class="rfx-question" aria-labelledby={id}>
      <Icon name="question" />
      <bdi id={id} class="rfx-asked">
        {question.text}
      </bdi>
      {yesOrNo !== null ? (
        <>
          {button("Yes", { [yesOrNo]: "true" }, true)}
          {button("No", { [yesOrNo]: "false" }, false)}
        </>
      ) : (
        <>
          {fields.map((field, at) => {
            const keep = (text: string) => setTexts((old) => ({ ...old, [field.name]: text }));
            return (
              <span class="rfx-row" key={field.name}>
                <label for={`${id}-${at}`}>{field.name}</label>
                <Field
                  id={`${id}-${at}`}
                  control={field}
                  text={texts[field.name] ?? ""}
                  disabled={disabled}
                  onDraft={keep}
                  onChoose={keep}
                />
              </span>
            );
          })}
          {button("Answer", texts, true)}
        </>
      )}
      <Refusal error={error} />
    </fieldset>
  );
}
