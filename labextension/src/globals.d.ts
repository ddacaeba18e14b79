declare module "*.css";

/** Every imported style sheet, as one text. The build fills it in. */
declare const STYLES: string;
