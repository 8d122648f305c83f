// The types that the page's modules share. The API's own are described field by field in /swagger/doc.json.

/**
 * @typedef {{[key: string]: any}} Json An object as the API sends or takes it.
 * @typedef {Json} Dataset A jobs.Dataset.
 * @typedef {Json} Job A jobs.Job.
 * @typedef {Json} Equation A pdes.Equation.
 * @typedef {{name: string, position?: number[], variable?: string}} Sensor
 * @typedef {Node | string | number | false | null | undefined | Content[]} Content What an element may be filled with.
 * @typedef {HTMLElement & {[method: string]: any}} Part An element with methods, which its maker's comment names.
 * @typedef {(value?: any) => Part} Control Makes an input that shows a value of the API's, and whose read() gives it back.
 * @typedef {(visit: {id?: string, signal: AbortSignal}) => Promise<Content>} View The signal aborts when the user leaves.
 * @typedef {{id: string, request: Json}} Earlier A job that is being changed, with the spec that it was posted with.
 * @typedef {{dataset?: Dataset, sensors: Sensor[], inputs: string[], formulas: string[]}} Context What a physics depends on in the rest of its form.
 */
