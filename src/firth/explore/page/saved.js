// The endpoints of the map and of About, answered from the data in an exported file.

export function savedAnswers({ overview, models }) {
  const endpoints = {
    overview: () => overview,
    map: (model) => model.map,
    about: (model) => model.about,
    tsne: (model) => model.tsne,
    groups: (model, { by }) => model.groups[by],
    complete: ({ map }, { text, k }) => ({ words: starting(map.words, text).slice(0, k) }),
    neighbours({ map, neighbours }, { word, size }) {
      const index = [word, word.toLowerCase()]
        .map((form) => map.words.indexOf(form))
        .find((i) => i >= 0);
      if (index === undefined) {
        const suggestions = starting(map.words, word.slice(0, 4)).slice(0, 3);
        return { error: `'${word}' is not among the words of this file`, word, suggestions };
      }
      return {
        word: map.words[index],
        id: map.ids[index],
        count: map.counts?.[index],
        neighbours: neighbours[index]
          .map(([word, score]) => ({ word, score }))
          .filter(({ word }) => !size || map.words.includes(word)),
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
