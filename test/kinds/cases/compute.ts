import { instance } from './instance.js';

export const computeCases = [instance];
