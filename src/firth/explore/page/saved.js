// The endpoints of the map and of About, answered from the data in an exported file.

export function savedAnswers({ overview, models }) {
  const endpoints = {
    overview: () => overview,
    map: (model) => model.map,
    about: (model) => model.about,
    tsne: (model) => model.tsne,
    groups: (model, { by }) => model.groups[by],
    complete: ({ words }, { text, k }) => ({ words: starting(words, text).slice(0, k) }),
    // `words` are those of the map and then their other neighbours.
    neighbours({ map, words, ids, counts, neighbours, cosines }, { word, size }) {
      const forms = [word, word.toLowerCase()].flatMap((form) => [form, form.replaceAll(" ", "_")]);
      const index = forms.map((form) => words.indexOf(form)).find((i) => i >= 0);
      if (index === undefined) {
        const suggestions = starting(words, word.slice(0, 4)).slice(0, 3);
        return { error: `'${word}' is not among the words of this file`, word, suggestions };
      }
      return {
        word: words[index],
        id: ids[index],
        count: counts?.[index],
        isAmongMapped: index >= map.words.length,
        neighbours: neighbours[index]
          .map((near, rank) => ({ word: words[near], score: cosines[index][rank] / 1000 }))
          .filter((_, rank) => !size || neighbours[index][rank] < map.words.length),
      };
    },
  };
  overview.models.forEach((model, index) => (model.lacksTsne = !models[index].tsne));
  return async (endpoint, parameters = {}) =>
    endpoints[endpoint](
      models.find(({ about }) => about.name === parameters.model),
      parameters,
    );
}

function starting(words, text) {
  return words.filter((word) => word.toLowerCase().startsWith(text.toLowerCase()));
}
