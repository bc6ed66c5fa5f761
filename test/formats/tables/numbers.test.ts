import { expect, it } from 'vitest';
import { decode, message, readSaved } from '../support.js';

const task = 'regression';
const read = async (name, text, options = {}, role = undefined) => {
  const { records, refusals } = await readSaved(name, text, { task, ...options }, role);
  return [...records.map(({ id: _id, ...record }) => record), ...refusals.map(({ reason }) => reason)];
};
const point = { prediction: 12.5, label: 31 };
const ranged = { ...point, lower: -4, upper: 20.5 };

it.each([
  ['Prophet', 'a.csv', 'ds,trend,yhat_lower,yhat_upper,yhat,y\n2024-01-01,3,-4,20.5,12.5,31', ranged],
  ['scikit-learn', 'a.csv', ',y_true,y_pred\n0,31,12.5', point],
  ['tidymodels', 'a.csv', '.pred,.pred_lower,.pred_upper,truth\n12.5,-4,20.5,31', ranged],
  [
    'StatsForecast',
    'a.csv',
    'unique_id,ds,y,ETS,ETS-lo-90,ETS-hi-90\nH1,2024-01-01,31,12.5,-4,20.5',
    { ...ranged, group: 'H1' },
  ],
  ['a German spreadsheet', 'a.csv', 'id;prediction;label\na;1.012,5;31', { ...point, prediction: 1012.5 }],
  ['a French one', 'a.csv', 'id;prediction;label\na;1\u202F012,5;31', { ...point, prediction: 1012.5 }],
  ['an English one', 'a.csv', 'id,forecast,actual\na,"1,012.5",31', { ...point, prediction: 1012.5 }],
  ["pandas' JSON Lines", 'a.jsonl', '{"ds":1,"yhat":12.5,"y":31}', point],
  ['Coverset', 'a.jsonl', '{"id":1,"prediction":12.5,"lower":-4,"upper":20.5,"label":31}', ranged],
  ['a forecast of the future', 'a.csv', 'id,yhat,y\na,12.5,NaN', { prediction: 12.5 }],
])('reads the table of %s', async (_, name, text, record) => {
  expect(await read(name, text)).toEqual([record]);
});

it('reads named columns, and a file of labels', async () => {
  const options = { predictionColumn: 'eta', upperColumn: 'p90', labelColumn: 'took' };
  expect(await read('a.csv', 'id,eta,p90,took\na,12.5,20,31', options)).toEqual([{ ...point, upper: 20 }]);
  expect(await read('a.csv', 'id,y\na,-1\nb,', {}, 'labels')).toEqual([{ label: -1 }]);
});

it('says why it cannot read a table', async () => {
  expect(await read('a.csv', 'id,yhat\na,"1,234"\nb,\nTotal,9')).toEqual([
    expect.stringContaining('thousands or decimals'),
    'the column "yhat" is empty',
    'the row is a total of the others',
  ]);
  await expect(read('a.csv', 'id,ETS,ARIMA,y\na,1,2,3')).rejects.toThrow('--prediction-column');
  await expect(readSaved('a.csv', 'id,yhat,y\na,12.5,31')).rejects.toThrow('--task regression');
  await expect(read('a.csv', 'yhat\n1', { scale: 'logits' })).rejects.toThrow('under --task regression');
});

it('reads numbers by their paths, and never answers the echo beside a label', () => {
  const options = { task, idFrom: 'value.request', predictionFrom: 'value.outputs' };
  expect(decode(options, message({ request: 'r', outputs: [[0], [2.5]] }))).toEqual([
    { id: 'r:0', prediction: 0 },
    { id: 'r:1', prediction: 2.5 },
  ]);
  expect(decode({ task }, message({ id: 'a', ...point }), 'labels')).toEqual([{ id: 'a', label: 31 }]);
});
